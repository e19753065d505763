//go:build wasip1

// Command pdk is a plugin on Extism's Go PDK that knows nothing of promptcell's SDK.
package main

import (
	"fmt"

	pdk "github.com/extism/go-pdk"
)

type request struct {
	Name     string `json:"name"`
	Argument struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"argument"`
	Arguments map[string]string `json:"arguments"`
}

type message struct {
	Role    string            `json:"role"`
	Content map[string]string `json:"content"`
}

var calls int

//go:wasmimport extism:host/user lookup
func lookup(name, input uint64) uint64

//go:wasmexport describe
func describe() int32 {
	pdk.OutputString(`{"prompts":[
		{"name":"greet","arguments":[
			{"name":"who","required":true,"max_length":20},
			{"name":"times","type":"integer","min":1,"max":3,"default":"1"},
			{"name":"tone","enum":["warm","Formal","informal"]}]},
		{"name":"pdk_state"},
		{"name":"pdk_echo","arguments":[{"name":"text"}]},
		{"name":"pdk_ask","arguments":[{"name":"text"}]},
		{"name":"pdk_fail"},
		{"name":"raw","arguments":[{"name":"json","required":true}]}]}`)
	return 0
}

//go:wasmexport render
func render() int32 {
	var r request
	if err := pdk.InputJSON(&r); err != nil {
		return fail(err)
	}
	switch r.Name {
	case "greet":
		greeting, _ := pdk.GetConfig("greeting")
		return say(fmt.Sprint(greeting, " ", r.Arguments))
	case "pdk_state":
		calls++
		pdk.SetVarInt("calls", pdk.GetVarInt("calls")+1)
		return say(fmt.Sprint(calls, pdk.GetVarInt("calls")))
	case "pdk_echo":
		return say(r.Arguments["text"])
	case "pdk_ask":
		return say(pdk.ParamString(lookup(pdk.ResultString("projects"), pdk.ResultString(r.Arguments["text"]))))
	case "raw":
		pdk.OutputString(r.Arguments["json"])
		return 0
	}
	return fail(fmt.Errorf("no way to render %s", r.Name))
}

//go:wasmexport complete
func complete() int32 {
	var r request
	if err := pdk.InputJSON(&r); err != nil {
		return fail(err)
	}
	values := make([]string, 150)
	for i := range values {
		values[i] = fmt.Sprint(r.Argument.Name, " ", r.Argument.Value, " ", r.Arguments, " ", i)
	}
	return output(map[string][]string{"values": values})
}

func say(text string) int32 {
	return output(map[string][]message{"messages": {{"user", map[string]string{"type": "text", "text": text}}}})
}

func output[T any](value T) int32 {
	if err := pdk.OutputJSON(value); err != nil {
		return fail(err)
	}
	return 0
}

func fail(err error) int32 {
	pdk.SetError(err)
	return 1
}

func main() {}

// The host calls these, which linters cannot see.
var _, _, _ = describe, render, complete
