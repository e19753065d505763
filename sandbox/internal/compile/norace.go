//go:build !race

package compile

const raceSlowdown = 1
