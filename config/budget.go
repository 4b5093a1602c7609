package config

const (
	strangerDailyTokens   = 200_000
	backgroundDailyTokens = 5_000_000
	teamTokens            = 5_000_000
)

type budgetFile struct {
	Daily      *int `koanf:"daily_tokens"`
	Strangers  *int `koanf:"stranger_daily_tokens"`
	Background *int `koanf:"background_daily_tokens"`
	Team       *int `koanf:"team_tokens"`
}

func (f budgetFile) resolve(r *reader, at keyPath) Budget {
	return Budget{
		Daily:      r.tokens(at.with("daily_tokens"), f.Daily, 0),
		Strangers:  r.tokens(at.with("stranger_daily_tokens"), f.Strangers, strangerDailyTokens),
		Background: r.tokens(at.with("background_daily_tokens"), f.Background, backgroundDailyTokens),
		Team:       r.tokens(at.with("team_tokens"), f.Team, teamTokens),
	}
}

type agentBudgetFile struct {
	Daily *int `koanf:"daily_tokens"`
}

// tokens reads a limit. It refuses 0, which some would mean as nothing and others as no limit.
func (r *reader) tokens(at keyPath, written *int, fallback int64) int64 {
	if written == nil {
		return fallback
	}
	if *written < 1 {
		r.fail(at, "%d is not a budget: write a number of tokens above 0, or remove the key for its default", *written)
	}
	return int64(*written)
}
