//go:build race

package compile

import (
	"os/exec"
	"testing"

	"github.com/promptcell/promptcell/internal/testenv"
)

// The race needs a program that lists its dependencies, which this test binary does not.
func TestFirstUsesOfWazeroDoNotRace(t *testing.T) {
	testenv.Run(t, exec.CommandContext(t.Context(), "go", "run", "-race", "./testdata/firstuse"))
}
