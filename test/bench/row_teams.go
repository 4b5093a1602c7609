package main

import (
	"bytes"
	"time"
)

const teamOfFive = `{"name":"five","task":"Gather four reports","members":[{"role":"lead","description":"","is_lead":true},
{"role":"a","description":"","initial_task":"Report"},{"role":"b","description":"","initial_task":"Report"},
{"role":"c","description":"","initial_task":"Report"},{"role":"d","description":"","initial_task":"Report"}]}`

var teams = workload{
	oursOnly: true,
	rows: []row{
		{name: "200 teams of five, time over a 1 s model", unit: "ms"},
		{name: "Peak memory with those teams", unit: "MiB"},
	},
	measure: func(t *trial) ([]float64, error) {
		t.model.follow(teamwork)
		creators, err := t.open(200)
		if err != nil {
			return nil, err
		}
		start := time.Now()
		if err := talkAtOnce(creators, 1); err != nil {
			return nil, err
		}
		for _, c := range creators {
			if err := c.awaitNotice("the team is done"); err != nil {
				return nil, err
			}
		}
		over := time.Since(start) - time.Second
		used, err := t.process.memory()
		return []float64{milliseconds(over), used.peak}, err
	},
}

// teamwork plays a team's creator, its leader, and four members who take a second.
func teamwork(body []byte) string {
	count := func(words string) int { return bytes.Count(body, []byte(words)) }
	switch {
	case count("one report") == 4:
		return use("team_disband", `{"result":"all four reports"}`)
	case count(`You are \"lead\"`) > 0:
		return say("waiting")
	case count(`in the team \"five\"`) > 0:
		time.Sleep(time.Second)
		return say("one report")
	case count("all four reports") > 0:
		return say("the team is done")
	case bytes.Contains(body, toolResult):
		return ""
	}
	return use("team_create", teamOfFive)
}
