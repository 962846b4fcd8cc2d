package plancheck

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

// MaxSize bounds a plan's JSON. 10,000 Helm releases take 60 MB.
const MaxSize = 1 << 30

// lenientOptions accept values that a shell has re-encoded incorrectly. No check reads those values.
var lenientOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// planDocument is the part of terraform show -json that the checks read.
type planDocument struct {
	FormatVersion string         `json:"format_version"`
	PlannedValues *struct{}      `json:"planned_values"`
	Errored       bool           `json:"errored"`
	Changes       []resource     `json:"resource_changes"`
	Drift         []resource     `json:"resource_drift"`
	Variables     jsontext.Value `json:"variables"`
	PriorState    struct {
		Values struct {
			Root stateModule `json:"root_module"`
		} `json:"values"`
	} `json:"prior_state"`
	Configuration struct {
		Providers map[string]providerConfig `json:"provider_config"`
		Root      configModule              `json:"root_module"`
	} `json:"configuration"`

	// Level is set only in the log that plan -json streams.
	Level string `json:"@level"`
}

type stateModule struct {
	Resources []resource    `json:"resources"`
	Children  []stateModule `json:"child_modules"`
}

type providerConfig struct {
	Name        string         `json:"name"`
	Module      string         `json:"module_address"`
	Expressions jsontext.Value `json:"expressions"`
}

type configModule struct {
	Resources []configResource `json:"resources"`
	Outputs   map[string]struct {
		Expression jsontext.Value `json:"expression"`
	} `json:"outputs"`
	Calls map[string]struct {
		Inputs map[string]jsontext.Value `json:"expressions"`
		Module *configModule             `json:"module"`
	} `json:"module_calls"`
}

type configResource struct {
	Address      string         `json:"address"`
	ProviderKey  string         `json:"provider_config_key"`
	Expressions  jsontext.Value `json:"expressions"`
	DependsOn    []string       `json:"depends_on"`
	Provisioners []struct {
		Type        string         `json:"type"`
		Expressions jsontext.Value `json:"expressions"`
	} `json:"provisioners"`
}

// NewInputError reports an input that is not a plan. cause must not quote the input, which holds secrets.
func NewInputError(inputName, cause string) error {
	return clierror.New(clierror.InvalidInput, "cannot check %s: %s", inputName, cause).
		WithHint("run: terraform plan -out=tfplan && terraform show -json tfplan | doks-auth check-plan")
}

func readPlan(input io.Reader) (*planDocument, error) {
	text := bufio.NewReaderSize(fsutil.NewTextReader(input, MaxSize), 64<<10)
	switch start, _ := text.Peek(16); {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("it is a binary plan file")
	case isWorkflowCommand(start):
		return nil, errWrapperOutput
	}
	var plan planDocument
	// Unlike encoding/json, this decoder does not hold the whole input in memory.
	decoder := jsontext.NewDecoder(text, lenientOptions)
	err := json.UnmarshalDecode(decoder, &plan)
	_, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
	_, isSchemaError := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is truncated")
	case isSyntaxError:
		return nil, errors.New("it is not JSON, or is nested more than 10,000 deep")
	case isSchemaError:
		return nil, errors.New("it is not the JSON of a plan")
	case err != nil:
		return nil, errors.New(fsutil.DescribeError(err))
	case plan.Level != "":
		return nil, errors.New("it is the log of plan -json, which lacks the plan's details")
	case plan.PlannedValues == nil:
		return nil, errors.New(
			"it is a state or other JSON, not a plan; show prints the state unless it is given a plan file")
	case !strings.HasPrefix(plan.FormatVersion, "0.") && !strings.HasPrefix(plan.FormatVersion, "1."):
		return nil, errors.New("its format_version is not below 2.0, the newest that this doks-auth reads")
	}
	switch _, err := decoder.ReadToken(); {
	case errors.Is(err, io.EOF):
		return &plan, nil
	case isWorkflowCommand(decoder.UnreadBuffer()):
		return nil, errWrapperOutput
	}
	return nil, errors.New("there is more text after the plan")
}

var errWrapperOutput = errors.New("it has lines that the wrapper of setup-terraform or setup-opentofu added; " +
	"give that action terraform_wrapper: false or tofu_wrapper: false")

// isWorkflowCommand reports whether text starts with a command for GitHub Actions.
func isWorkflowCommand(text []byte) bool {
	text = bytes.TrimSpace(text)
	return bytes.HasPrefix(text, []byte("[command]")) || bytes.HasPrefix(text, []byte("::"))
}
