package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/promptcell/promptcell/cmd/promptcell/internal/project"
	"github.com/promptcell/promptcell/host"
)

// A plugin is a project and its latest build.
type plugin struct {
	*project.Project
	// folder and module are the project's folder and its usual output, below the root.
	folder, module string
	// sources is nil before the first build.
	sources *project.Snapshot
	// wasm is the last build that compiled, and problems are those of the last build.
	wasm     []byte
	problems []host.Problem
}

func (w *Workspace) findPlugins() {
	if w.options.NoBuild {
		return
	}
	var found []*plugin
	for _, p := range project.Find(w.root) {
		if at := slices.IndexFunc(w.plugins, func(known *plugin) bool { return *known.Project == *p }); at >= 0 {
			found = append(found, w.plugins[at])
		} else {
			folder := below(w.root, p.Dir)
			found = append(found, &plugin{Project: p, folder: folder, module: path.Join(folder, p.Output())})
		}
	}
	if slices.Equal(found, w.plugins) {
		return
	}
	w.plugins = found
	w.update(func(p *parts) {
		p.outputs, p.reload = nil, true
		for _, plugin := range found {
			p.outputs = append(p.outputs, plugin.module)
			if plugin.sources == nil {
				p.building = cmp.Or(p.building, filepath.Base(plugin.Dir))
			}
		}
	})
}

func below(root, file string) string {
	if relative, err := filepath.Rel(root, file); err == nil {
		file = relative
	}
	return filepath.ToSlash(file)
}

// rebuild builds the plugins whose sources have changed, serving each as soon as it is ready.
func (w *Workspace) rebuild(ctx context.Context) error {
	stale := slices.DeleteFunc(slices.Clone(w.plugins), func(p *plugin) bool { return p.sources != nil && !p.sources.Stale() })
	if len(stale) == 0 && w.parts.reload {
		return w.loadBuilds(ctx, "")
	}
	for i, p := range stale {
		if i == 0 {
			w.update(func(parts *parts) { parts.building = filepath.Base(p.Dir) })
		}
		wasm, sources, err := p.Build(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if p.sources, p.problems = &sources, Problems(w.root, p.Dir, err); err == nil {
			p.wasm = wasm
		}
		next := ""
		if i+1 < len(stale) {
			next = filepath.Base(stale[i+1].Dir)
		}
		if err := w.loadBuilds(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) loadBuilds(ctx context.Context, buildingNext string) error {
	modules := map[string][]byte{}
	var problems []host.Problem
	for _, p := range w.plugins {
		if p.wasm != nil {
			modules[p.module] = p.wasm
		}
		problems = append(problems, p.problems...)
	}
	report, err := w.builds.LoadFiles(ctx, modules)
	if err != nil {
		return err
	}
	report.Problems = append(problems, report.Problems...)
	w.update(func(p *parts) { p.builds, p.building, p.reload = report, buildingNext, false })
	return nil
}

// Problems returns the error of a build in dir, if any, with files named from root.
func Problems(root, dir string, err error) []host.Problem {
	if err == nil {
		return nil
	}
	whole := host.Problem{Location: host.Location{File: dir}, Message: err.Error()}
	var problems []host.Problem
	if failed, ok := errors.AsType[*project.BuildError](err); ok {
		whole.Detail, problems = failed.Output, slices.Clone(failed.Faults)
	}
	if len(problems) == 0 {
		problems = append(problems, whole)
	}
	for i := range problems {
		problems[i].Location.File = below(root, problems[i].Location.File)
	}
	return problems
}

// Outdated returns the folders of the plugins whose module on disk is not what their sources
// build to. Call it after Load.
func (w *Workspace) Outdated() []string {
	var folders []string
	for _, p := range w.plugins {
		onDisk, err := os.ReadFile(filepath.Join(p.Dir, p.Output()))
		if err == nil && p.wasm != nil && !bytes.Equal(onDisk, p.wasm) {
			folders = append(folders, p.folder)
		}
	}
	return folders
}
