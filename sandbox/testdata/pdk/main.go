//go:build wasip1

// This guest is an ordinary plugin on Extism's Go PDK.
package main

import (
	"bytes"
	"errors"
	"fmt"

	pdk "github.com/extism/go-pdk"
)

func main() {}

func init() { pdk.SetVar("born", []byte("at start")) }

//go:wasmimport extism:host/user lookup
func hostLookup(name, input uint64) uint64

//go:wasmexport echo
func echo() int32 {
	pdk.Output(pdk.Input())
	return 0
}

//go:wasmexport render
func render() int32 {
	var request struct{ Arguments map[string]string }
	if err := pdk.InputJSON(&request); err != nil {
		pdk.SetError(err)
		return 1
	}
	if err := pdk.OutputJSON(map[string]string{"text": "Review " + request.Arguments["code"]}); err != nil {
		pdk.SetError(err)
		return 1
	}
	return 0
}

var calls int

//go:wasmexport remember
func remember() int32 {
	calls++
	pdk.OutputString(fmt.Sprintf("%s %d %s", pdk.GetVar("born"), calls, pdk.GetVar("kept")))
	pdk.SetVar("kept", pdk.Input())
	pdk.RemoveVar("born")
	return 0
}

//go:wasmexport hoard
func hoard() int32 {
	for i := 0; ; i++ {
		pdk.SetVar(fmt.Sprint(i), make([]byte, 4096))
	}
}

//go:wasmexport config
func config() int32 {
	value, ok := pdk.GetConfig(pdk.InputString())
	pdk.OutputString(fmt.Sprint(value, " ", ok))
	return 0
}

//go:wasmexport lookup
func lookup() int32 {
	name, input, _ := bytes.Cut(pdk.Input(), []byte(" "))
	nameBlock, inputBlock := pdk.AllocateBytes(name), pdk.AllocateBytes(input)
	answer := pdk.FindMemory(hostLookup(nameBlock.Offset(), inputBlock.Offset()))
	pdk.Output(answer.ReadBytes())
	return 0
}

//go:wasmexport chatter
func chatter() int32 {
	pdk.Log(pdk.LogDebug, "log")
	fmt.Println("out")
	return 0
}

//go:wasmexport fail
func fail() int32 {
	pdk.SetError(errors.New(pdk.InputString()))
	return 0
}

//go:wasmexport fetch
func fetch() int32 {
	pdk.NewHTTPRequest(pdk.MethodGet, pdk.InputString()).Send()
	return 0
}

var kept [][]byte

//go:wasmexport hog
func hog() int32 {
	for {
		kept = append(kept, bytes.Repeat([]byte{1}, 1<<20))
	}
}
