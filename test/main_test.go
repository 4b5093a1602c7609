// Package test checks the product's promises through its two built programs.
package test

import (
	"os"
	"testing"

	"triggerfish/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
