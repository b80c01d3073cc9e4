package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/parley/parley/config"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "init", Short: "Write a first configuration", Args: cobra.NoArgs, RunE: initialise,
		Long: "Write a first configuration, with secrets as references to the environment. Without --provider, it asks.",
	}
	flags := cmd.Flags()
	flags.String("provider", "", strings.Join(modelServerNames(), ", ")+"; openai also serves any compatible server, and echo is for a trial")
	flags.String("base-url", "", "the provider's `URL`, if it is not the usual one")
	flags.String("model", "", "the model's `name`")
	flags.String("api-key-env", "", "the `variable` that holds the API key (default: the hosted service's, or none with --base-url)")
	flags.String("channel", "", "the first channel: "+strings.Join(starterNames(), ", "))
	flags.String("person", "", "your `ID` on that platform, whose direct messages are answered")
	flags.String("server", "", "the Matrix homeserver's URL, or the IRC server's host:port")
	flags.String("phone-number-id", "", "the `ID` of the WhatsApp business number")
	flags.Bool("force", false, "replace a configuration that is there")
	_ = cmd.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(modelServerNames(), cobra.ShellCompDirectiveNoFileComp)) // The flags exist.
	_ = cmd.RegisterFlagCompletionFunc("channel", cobra.FixedCompletions(starterNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func initialise(cmd *cobra.Command, _ []string) error {
	path := cmp.Or(cmd.Flag("config").Value.String(), os.Getenv("PARLEY_CONFIG"), "parley.toml")
	if !strings.EqualFold(filepath.Ext(path), ".toml") {
		return fmt.Errorf("init writes TOML, so %s must end in .toml", path)
	}
	rivals := []string{path}
	if path == "parley.toml" {
		rivals = append(rivals, "parley.yaml", "parley.yml")
	}
	if i := slices.IndexFunc(rivals, exists); i >= 0 && !forced(cmd) {
		return fmt.Errorf("there is a configuration in %s: edit it, or give --force to start afresh", rivals[i])
	}
	q := &questionnaire{cmd: cmd}
	if !cmd.Flag("provider").Changed {
		q.lines = stdinLines()
	}
	plan := q.plan()
	if q.err != nil {
		return q.err
	}
	text := plan.toml()
	unset := slices.DeleteFunc(plan.variables(), func(name string) bool { return os.Getenv(name) != "" })
	for _, name := range unset {
		// For this process alone, so that the file can be validated before its secrets exist.
		if err := os.Setenv(name, "to-be-set"); err != nil {
			return err
		}
	}
	if _, err := config.Parse(path, []byte(text)); err != nil {
		return fmt.Errorf("nothing was written, because with these answers %w", err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. Next:\n", path)
	for _, name := range unset {
		fmt.Printf("  export %s=...\n", name)
	}
	fmt.Printf("  parley%s doctor\n  parley%[1]s serve\n", configFlag(cmd))
	return nil
}

// questionnaire takes each answer from its flag, else from stdin if it has lines, else from the default. It stops at its first error.
type questionnaire struct {
	cmd   *cobra.Command
	lines *bufio.Scanner
	err   error
}

func (q *questionnaire) plan() (p starterPlan) {
	servers := modelServerNames()
	p.server = modelServerNamed(strings.ToLower(q.ask("provider", "Provider: "+strings.Join(servers, ", "), "anthropic", among(servers))))
	p.model = config.DefaultModel(p.server.kind)
	if p.server.kind != config.KindEcho {
		p.keyVariable = p.server.keyVariable
		question := "Its URL"
		if p.server.baseURL == "" {
			question += ", such as http://127.0.0.1:11434/v1, or nothing for the hosted service"
		}
		p.baseURL = q.ask("base-url", question, p.server.baseURL, nil)
		if p.baseURL != "" {
			p.model = ""
		}
		if p.baseURL != "" && p.server.baseURL == "" {
			p.keyVariable = ""
		}
		p.model = q.ask("model", "Model", p.model, notEmpty)
		p.keyVariable = q.ask("api-key-env", "Name of the environment variable with the API key, if it needs one", p.keyVariable, variableName)
	}
	choices := append(starterNames(), "none")
	p.plugin = strings.ToLower(q.ask("channel", "First channel: "+strings.Join(choices, ", "), "none", among(choices)))
	p.channel = starterFor(p.plugin)
	if p.channel == nil {
		return p
	}
	if p.channel.askedKey != "" {
		p.setting = q.ask(p.channel.askedFlag, p.channel.question, "", notEmpty)
	}
	p.person = q.ask("person", "Your "+p.channel.person+", or nothing to add it later", "", nil)
	return p
}

func (q *questionnaire) ask(flag, question, fallback string, check func(string) error) string {
	preset := q.cmd.Flag(flag)
	asking := q.lines != nil && !preset.Changed
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	answer := preset.Value.String()
	for q.err == nil {
		if asking {
			fmt.Fprint(os.Stderr, question+": ")
			if !q.lines.Scan() {
				q.err = errors.New("the answers ended early, and nothing was written; a script can give --provider and the flags of parley init --help")
				break
			}
			answer = q.lines.Text()
		}
		answer = cmp.Or(strings.TrimSpace(answer), fallback)
		var err error
		if !utf8.ValidString(answer) || strings.ContainsFunc(answer, unicode.IsControl) {
			err = errors.New("must be plain text")
		} else if check != nil {
			err = check(answer)
		}
		switch {
		case err == nil:
			return answer
		case asking:
			fmt.Fprintf(os.Stderr, "That %v.\n", err)
		default:
			q.err = fmt.Errorf("--%s %w", flag, err)
		}
	}
	return ""
}

func among(choices []string) func(string) error {
	return func(answer string) error {
		if slices.Contains(choices, strings.ToLower(answer)) {
			return nil
		}
		return errors.New("must be one of: " + strings.Join(choices, ", "))
	}
}

func notEmpty(answer string) error {
	if answer == "" {
		return errors.New("is needed")
	}
	return nil
}

func variableName(answer string) error {
	if regexp.MustCompile(`^([A-Z_][A-Z0-9_]*)?$`).MatchString(answer) {
		return nil
	}
	return errors.New("must be a variable's name in capitals, and not the key itself")
}
