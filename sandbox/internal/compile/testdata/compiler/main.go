// Command compiler is a separate program that can be a compile child.
package main

import (
	"fmt"

	"github.com/promptcell/promptcell/sandbox/internal/compile"
)

func main() {
	fmt.Println("what a program prints as it starts is not the child's answer")
	compile.Serve()
}
