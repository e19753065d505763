module github.com/promptcell/promptcell/examples/benchmark

go 1.26.0

require (
	github.com/mark3labs/mcp-go v1.6.0
	github.com/promptcell/promptcell v0.0.0
)

replace github.com/promptcell/promptcell => ../..
