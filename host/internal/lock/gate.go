package lock

import (
	"errors"
	"io/fs"

	"github.com/promptcell/promptcell/host/internal/catalog"
	"github.com/promptcell/promptcell/host/internal/folder"
	"github.com/promptcell/promptcell/host/internal/model"
	"github.com/promptcell/promptcell/internal/text"
)

// A Gate holds one folder's loads to its lock. It is not safe for concurrent use.
type Gate struct {
	// lock is kept with the digest of its file, since a reload seldom changes it.
	lock   Lock
	digest [32]byte
}

// Restrict lets a plan serve only what the lock among its files approves. Without a lock
// that can be read, that is nothing.
func (g *Gate) Restrict(plan *catalog.Plan) {
	if err := g.read(plan.Files); err != nil {
		plan.Sources, plan.Problems = nil, []model.Problem{problemOf(err)}
		return
	}
	vet := plan.Vet
	plan.Vet = func(p *model.Prompt) error {
		if err := g.lock.Check(p); err != nil || vet == nil {
			return err
		}
		return vet(p)
	}
}

func (g *Gate) read(files catalog.Files) error {
	file, err := files.Read(folder.LockName, MaxSize)
	if err != nil || file.Digest == g.digest {
		return err
	}
	if err := g.lock.UnmarshalText(file.Data); err != nil {
		return err
	}
	g.digest = file.Digest
	return nil
}

func problemOf(err error) model.Problem {
	problem := model.Problem{Location: model.Location{File: folder.LockName}, Message: err.Error()}
	if at, ok := errors.AsType[*text.Error](err); ok {
		problem.Location.Line, problem.Message = at.Line, at.Reason
	} else if errors.Is(err, fs.ErrNotExist) {
		problem.Message = "the lock is missing"
	}
	problem.Message += "; no prompt is served until it is restored or `promptcell lock` writes it anew"
	return problem
}
