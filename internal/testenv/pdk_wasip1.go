package testenv

// Plugins in testdata use the PDK, and go mod tidy does not look there.
import _ "github.com/extism/go-pdk"
