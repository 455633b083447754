package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// delayCollection puts off the next garbage collection, after which the collector works as usual. Most
// conversions end before it, and would otherwise collect a dozen times while their heap grows.
var delayCollection = sync.OnceFunc(func() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const until = 64 << 20
	debug.SetMemoryLimit(until)
	percent := debug.SetGCPercent(-1)
	runtime.AddCleanup(new(*int), func(percent int) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(math.MaxInt64)
	}, percent)
})
