package config

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

// cronField is a field as it is written, and the values that it means.
type cronField struct {
	text string
	has  [60]bool
}

func randomField(rng *rand.Rand, low, high int, names string) (f cronField) {
	spell := func(n int) string {
		if words := strings.Fields(names); len(words) > 0 && rng.IntN(3) == 0 {
			return words[n-low]
		}
		return strconv.Itoa(n)
	}
	var items []string
	for range 1 + rng.IntN(2) {
		from := low + rng.IntN(high-low+1)
		to, step := from+rng.IntN(high-from+1), 1+rng.IntN(high)
		item := spell(from) + "-" + spell(to)
		switch rng.IntN(6) {
		case 0:
			item, from, to, step = "*", low, high, 1
		case 1:
			item, from, to = fmt.Sprint("*/", step), low, high
		case 2:
			item += fmt.Sprint("/", step)
		case 3:
			step = 1
		default:
			item, to = spell(from), from
		}
		if high == 7 && from%7 == 0 && to%7 == 0 && item[0] != '*' { // Sunday to Sunday by name is ambiguous
			item = fmt.Sprintf("%d-%d/%d", from, to, step)
		}
		for items = append(items, item); from <= to; from += step {
			f.has[from] = true
		}
	}
	f.text = strings.Join(items, ",")
	return f
}

// nextByBruteForce follows crontab(5): a day field that starts with * narrows
// the other, and otherwise either of them is enough.
func nextByBruteForce(f [5]cronField, after time.Time) time.Time {
	for day := after.Truncate(24 * time.Hour); day.Year() < after.Year()+45; day = day.AddDate(0, 0, 1) {
		date, weekday := f[2].has[day.Day()], f[4].has[day.Weekday()] || day.Weekday() == time.Sunday && f[4].has[7]
		either := f[2].text[0] != '*' && f[4].text[0] != '*'
		due := f[3].has[day.Month()] && (date && weekday || either && (date || weekday))
		for minute := 0; due && minute < 24*60; minute++ {
			if t := day.Add(time.Duration(minute) * time.Minute); f[1].has[minute/60] && f[0].has[minute%60] && t.After(after) {
				return t
			}
		}
	}
	return time.Time{}
}

func TestCronAgreesWithBruteForce(t *testing.T) {
	rng, faults := rand.New(rand.NewPCG(1, 2)), 0
	for i := 0; i < 3000 && faults < 10; i++ {
		f := [5]cronField{
			randomField(rng, 0, 59, ""), randomField(rng, 0, 23, ""), randomField(rng, 1, 31, ""),
			randomField(rng, 1, 12, "jan feb mar apr may jun Jul Aug Sep OCT NOV DEC"), randomField(rng, 0, 7, "sun mon tue Wed Thu FRI SAT SUN"),
		}
		expression := strings.Join([]string{f[0].text, f[1].text, f[2].text, f[3].text, f[4].text}, " ")
		cron, err := ParseCron(expression, "", time.UTC)
		after := time.Unix(1_800_000_000+rng.Int64N(1<<27), 0).UTC()
		for range 3 {
			want, got := nextByBruteForce(f, after), time.Time{}
			if err == nil {
				got = cron.Next(after)
			}
			if !got.Equal(want) {
				faults++
				t.Errorf("%q after %v: got %v (%v), want %v", expression, after, got, err, want)
				break
			}
			if after = want; want.IsZero() {
				break
			}
		}
	}
}

func TestCronRefusesAFaultAnywhereInAList(t *testing.T) {
	for _, expression := range []string{"*,60 * * * *", "70/5 * * * *", "0 0-23,24 * * *", "0 0 * * 1,,2", "0 0 * * 5-2", "*/0 * * * *", "1-2-3 * * * *", "0 0 * * monday", "@everysecond", ""} {
		if _, err := ParseCron(expression, "", time.UTC); err == nil {
			t.Errorf("%q was accepted", expression)
		}
	}
}
