//go:build wasip1

// Command extism is the benchmark's prompt as a plugin on Extism's Go PDK.
// promptcell and the Extism rivals run the same bytes.
package main

import (
	pdk "github.com/extism/go-pdk"

	"github.com/promptcell/promptcell/examples/benchmark/review"
)

//go:wasmexport describe
func describe() int32 {
	pdk.OutputString(`{"prompts":[{"name":"review","description":"Review code","arguments":[
		{"name":"code","required":true},{"name":"language","required":true},{"name":"focus"}]}]}`)
	return 0
}

type (
	request struct {
		Arguments map[string]string `json:"arguments"`
	}
	reply struct {
		Messages []message `json:"messages"`
	}
	message struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	}
	content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
)

//go:wasmexport render
func render() int32 {
	var r request
	err := pdk.InputJSON(&r)
	if err == nil {
		err = pdk.OutputJSON(reply{[]message{{"user", content{"text", review.Text(r.Arguments)}}}})
	}
	if err != nil {
		pdk.SetError(err)
		return 1
	}
	return 0
}

// The host calls these, which linters cannot see.
var _, _ = describe, render

func main() {}
