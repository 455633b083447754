package lifecycle

import (
	"testing"
	"time"
)

func TestBackOffDoublesAndIsForgotten(t *testing.T) {
	var last time.Duration
	for i, want := range []int{0, 10, 20, 40, 80, 160, 300, 300} {
		var pause time.Duration
		if pause, last = backOff(last, time.Minute); pause != time.Duration(want)*time.Second {
			t.Errorf("restart %d waits %s, want %d s", i+1, pause, want)
		}
	}
	if pause, _ := backOff(last, 11*time.Minute); pause != 0 {
		t.Errorf("after a long run it waits %s", pause)
	}
}

func TestSchedulesGoByTheirZone(t *testing.T) {
	schedule, err := parseSchedule("TZ=Asia/Tokyo 30 9 * * ?")
	if err != nil {
		t.Fatal(err)
	}
	if got := schedule.Next(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)); !got.Equal(time.Date(2026, 1, 1, 0, 30, 0, 0, time.UTC)) {
		t.Errorf("it fires at %s", got)
	}
	for _, faulty := range []string{"TZ=UTC", "TZ=Mars/Base * * * * *", "TZ=UTC * *"} {
		if _, err := parseSchedule(faulty); err == nil {
			t.Errorf("%q is taken", faulty)
		}
	}
}
