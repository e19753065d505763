//go:build race

package compile

// raceSlowdown stretches the time cap for a compiler built with the race detector.
const raceSlowdown = 10
