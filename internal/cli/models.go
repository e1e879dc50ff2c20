package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/longrun-mdp/longrun/models"
)

func modelsCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models [FAMILY]",
		Short: "List the built-in families and their parameters",
		Long: `List the built-in families with their default parameters or, for one family,
what each parameter means. Any command takes builtin:FAMILY as its model, and
--set to change parameters.`,
		Example: `  longrun models
  longrun models tandem
  longrun solve builtin:tandem --set cap=100,load=0.8`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			families, describe := models.All(), listFamilies
			if len(args) == 1 {
				family, err := models.Find(strings.TrimPrefix(args[0], builtinPrefix))
				if err != nil {
					return err
				}
				families, describe = []models.Family{family}, explainFamilies
			}
			return a.print(asJSON, func() any { return familiesJSON(families) }, func(out *page) { describe(out, families) })
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func listFamilies(out *page, families []models.Family) {
	for _, f := range families {
		var defaults []string
		for _, p := range f.Parameters {
			defaults = append(defaults, defaultSetting(p))
		}
		out.row(f.Name, f.Summary)
		out.row("", "  "+strings.Join(defaults, ","))
	}
	out.gap()
	out.row("Use one as builtin:FAMILY. 'longrun models FAMILY' explains its parameters.")
}

func explainFamilies(out *page, families []models.Family) {
	for _, f := range families {
		out.row(builtinPrefix + f.Name + ": " + f.Summary)
		out.gap()
		for _, p := range f.Parameters {
			out.row(defaultSetting(p), p.Meaning+aside(p.Range()))
		}
	}
}

func defaultSetting(p models.Parameter) string {
	return p.Name + "=" + strconv.FormatFloat(p.Default, 'f', -1, 64)
}

func familiesJSON(families []models.Family) any {
	type parameter struct {
		Name    string  `json:"name"`
		Default float64 `json:"default"`
		Min     float64 `json:"min"`
		Max     float64 `json:"max"`
		Integer bool    `json:"integer"`
		Meaning string  `json:"meaning"`
	}
	type family struct {
		Name       string      `json:"name"`
		Summary    string      `json:"summary"`
		Parameters []parameter `json:"parameters"`
	}
	list := make([]family, len(families))
	for i, f := range families {
		list[i] = family{Name: f.Name, Summary: f.Summary}
		for _, p := range f.Parameters {
			list[i].Parameters = append(list[i].Parameters, parameter(p))
		}
	}
	return map[string]any{"families": list}
}
