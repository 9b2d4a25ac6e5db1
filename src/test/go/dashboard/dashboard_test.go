// Package dashboard holds the shipped dashboard against the types that Grafana generates from its
// own schema.
package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/cog/plugins"
	grafana "github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func check(text string) error {
	plugins.RegisterDefaultPlugins()
	// The strict decoder reports success as an empty list of errors, and keeps no panel.
	if err := new(grafana.Dashboard).UnmarshalJSONStrict([]byte(text)); err != nil && err.Error() != "" {
		return err
	}
	var dashboard grafana.Dashboard
	if err := json.Unmarshal([]byte(text), &dashboard); err != nil {
		return err
	}
	// It also lets unknown fields pass inside a panel, which the types then drop.
	var written, kept any
	again, _ := json.Marshal(dashboard)
	if err := errors.Join(json.Unmarshal([]byte(text), &written), json.Unmarshal(again, &kept)); err != nil {
		return err
	}
	return errors.Join(dropped("", written, kept), dashboard.Validate())
}

func dropped(path string, written, kept any) (err error) {
	switch written := written.(type) {
	case map[string]any:
		fields, _ := kept.(map[string]any)
		for name, value := range written {
			err = errors.Join(err, dropped(path+"/"+name, value, fields[name]))
		}
	case []any:
		items, _ := kept.([]any)
		items = append(items, make([]any, len(written))...)
		for i, item := range written {
			err = errors.Join(err, dropped(fmt.Sprint(path, "/", i), item, items[i]))
		}
	default:
		if written != kept {
			err = fmt.Errorf("%s is not in the schema", path)
		}
	}
	return err
}

func shipped(t *testing.T) string {
	text, err := os.ReadFile("../../../../config/grafana-dashboard.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheDashboardFitsTheSchema(t *testing.T) {
	if err := check(shipped(t)); err != nil {
		t.Fatal(err)
	}
}

func TestADamagedDashboardDoesNot(t *testing.T) {
	for right, wrong := range map[string]string{
		`"refresh": "30s"`: `"refresh": 30`,
		`"w": 8`:           `"w": 80`,
		`"unit": "reqps"`:  `"units": "reqps"`,
		`"legendFormat"`:   `"legend"`,
	} {
		if check(strings.Replace(shipped(t), right, wrong, 1)) == nil {
			t.Errorf("%s passed in place of %s", wrong, right)
		}
	}
}
