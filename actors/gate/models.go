package gate

import (
	"slices"

	"triggerfish/config"
	"triggerfish/messages"
)

// Models lists the models that may see data at a level, in the order to try
// them. preferred is the session's own model.
func Models(cfg config.Models, level messages.Level, preferred messages.ModelRef) []messages.ModelRef {
	pinned, isPinned := cfg.ByLevel[level]
	takes := func(ref messages.ModelRef) bool {
		provider, known := cfg.Providers[ref.Provider]
		if provider.MaxLevel == 0 && (!isPinned || ref == pinned) {
			return known && level.Valid()
		}
		return level.FlowsTo(provider.MaxLevel)
	}
	candidates := []messages.ModelRef{preferred}
	switch {
	case isPinned:
		candidates = []messages.ModelRef{pinned, cfg.Primary}
	case !takes(preferred):
		candidates[0] = cfg.Primary
	}
	var chain []messages.ModelRef
	for _, ref := range append(candidates, cfg.Failover...) {
		if takes(ref) && !slices.Contains(chain, ref) {
			chain = append(chain, ref)
		}
	}
	return chain
}

// FirstModel is the model that would be tried first. If none may see the level,
// it is preferred, and permitted is false.
func FirstModel(cfg config.Models, level messages.Level, preferred messages.ModelRef) (model messages.ModelRef, permitted bool) {
	if chain := Models(cfg, level, preferred); len(chain) > 0 {
		return chain[0], true
	}
	return preferred, false
}
