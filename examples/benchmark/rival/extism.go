package main

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	extism "github.com/extism/go-sdk"

	"github.com/promptcell/promptcell/examples/benchmark/review"
)

// extismRenderer compiles the plugin once, with promptcell's default limits. A reused
// instance is faster, and shows each call what the last one left behind.
func extismRenderer(path string, reuse bool) (renderer, error) {
	compiled, err := extism.NewCompiledPlugin(context.Background(), extism.Manifest{
		Wasm:    []extism.Wasm{extism.WasmFile{Path: path}},
		Timeout: 2000,
		Memory:  &extism.ManifestMemory{MaxPages: 1024},
	}, extism.PluginConfig{EnableWasi: true}, nil)
	if err != nil {
		return nil, err
	}
	if !reuse {
		return func(ctx context.Context, arguments map[string]string) (string, error) {
			plugin, err := compiled.Instance(ctx, extism.PluginInstanceConfig{})
			if err != nil {
				return "", err
			}
			defer plugin.Close(ctx)
			return callRender(ctx, plugin, arguments)
		}, nil
	}
	var lock sync.Mutex
	plugin, err := compiled.Instance(context.Background(), extism.PluginInstanceConfig{})
	return func(ctx context.Context, arguments map[string]string) (string, error) {
		lock.Lock()
		defer lock.Unlock()
		return callRender(ctx, plugin, arguments)
	}, err
}

func callRender(ctx context.Context, plugin *extism.Plugin, arguments map[string]string) (string, error) {
	input, err := json.Marshal(struct {
		Name      string            `json:"name"`
		Arguments map[string]string `json:"arguments"`
	}{review.Name, arguments})
	if err != nil {
		return "", err
	}
	_, output, err := plugin.CallWithContext(ctx, "render", input)
	if err != nil {
		return "", err
	}
	var reply struct {
		Messages []struct{ Content struct{ Text string } }
	}
	if err := json.Unmarshal(output, &reply); err != nil {
		return "", err
	}
	if len(reply.Messages) != 1 {
		return "", errors.New("the plugin gave no message")
	}
	return reply.Messages[0].Content.Text, nil
}
