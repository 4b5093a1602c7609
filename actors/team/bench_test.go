package team

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"triggerfish/messages"
)

// BenchmarkCrashedMemberIsBack times, on the real clock, from a member's panic
// to its next model call. The target is 100 ms.
func BenchmarkCrashedMemberIsBack(b *testing.B) {
	var crashed atomic.Pointer[time.Time]
	back := make(chan time.Duration)
	r := &rig{t: b, settle: func() {}, play: func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		if role == "lead" {
			return relay(heard)
		}
		if crashed.CompareAndSwap(nil, new(time.Now())) {
			panic("bug")
		}
		back <- time.Since(*crashed.Swap(nil))
		return say("done")
	}}
	r.boot()
	defer r.halt()
	var total, worst time.Duration
	for b.Loop() {
		r.create(pair())
		took := <-back
		total, worst = total+took, max(worst, took)
	}
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/recovery")
	b.ReportMetric(worst.Seconds()*1000, "ms/worst")
}
