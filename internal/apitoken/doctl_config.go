package apitoken

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"doks-auth/internal/fsutil"
)

const maxDoctlConfigBytes = 4 << 20

// doctlConfig is the part of doctl's config.yaml that holds credentials. Its maps have lower-case context names.
type doctlConfig struct {
	currentContext, apiURL string
	tokens                 map[string]string
	// oauthExpiries has the contexts from doctl auth login that doctl can renew.
	oauthExpiries map[string]time.Time
}

func (c doctlConfig) listContexts() []string { return slices.Sorted(maps.Keys(c.tokens)) }

func readDoctlConfig(ctx context.Context, path string) (doctlConfig, error) {
	file, err := fsutil.Open(ctx, path, maxDoctlConfigBytes)
	if err != nil {
		return doctlConfig{}, err
	}
	defer file.Close()
	text, err := dropCommandDefaults(fsutil.NewTextReader(file, maxDoctlConfigBytes))
	if err != nil {
		return doctlConfig{}, err
	}
	return parseDoctlConfig(text)
}

// doctlConfigParser keeps the first error, so that its callbacks need not return one.
type doctlConfigParser struct {
	config doctlConfig
	err    error
	// keyCount bounds the work that aliases can cause.
	keyCount int
}

func parseDoctlConfig(text []byte) (doctlConfig, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return doctlConfig{}, errors.New("it is not valid YAML")
	}
	p := doctlConfigParser{config: doctlConfig{tokens: map[string]string{}, oauthExpiries: map[string]time.Time{}}}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return p.config, nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return doctlConfig{}, errors.New("it is not a YAML mapping")
	}
	p.visitKeys(document.Content[0], p.parseSection)
	return p.config, p.err
}

func (p *doctlConfigParser) parseSection(key string, value *yaml.Node) {
	switch key {
	case "context":
		p.config.currentContext = getScalar(value)
	case "api-url":
		p.config.apiURL = getScalar(value)
	case "access-token":
		p.setToken(DefaultContext, value)
	case "auth-contexts":
		p.visitKeys(value, func(name string, token *yaml.Node) {
			// doctl never reads the default context's token from here.
			if name != DefaultContext {
				p.setToken(name, token)
			}
		})
	case "oauth-tokens":
		p.visitKeys(value, p.parseOAuthLogin)
	}
}

func (p *doctlConfigParser) setToken(name string, node *yaml.Node) {
	token := getScalar(node)
	if earlier := p.config.tokens[name]; earlier != "" && earlier != token {
		p.err = errors.New("it has two tokens for context " + name)
	} else if token != "" {
		p.config.tokens[name] = token
	}
}

func (p *doctlConfigParser) parseOAuthLogin(name string, login *yaml.Node) {
	var expiresAt time.Time
	var hasRefreshToken bool
	p.visitKeys(login, func(key string, value *yaml.Node) {
		switch key {
		case "expires-at":
			expiresAt, _ = time.Parse(time.RFC3339, getScalar(value))
		case "refresh-token":
			hasRefreshToken = getScalar(value) != ""
		}
	})
	if hasRefreshToken {
		p.config.oauthExpiries[name] = expiresAt
	}
}

// visitKeys visits a mapping with its keys in lower case, as doctl reads them. The YAML library's own decoder takes
// quadratic time to find a repeated key.
func (p *doctlConfigParser) visitKeys(mapping *yaml.Node, visit func(key string, value *yaml.Node)) {
	isVisited := map[string]bool{}
	for queue := []*yaml.Node{mapping}; len(queue) > 0 && p.err == nil; queue = queue[1:] {
		node := cmp.Or(queue[0].Alias, queue[0])
		if node.Kind != yaml.MappingNode {
			continue
		}
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := pair[0], cmp.Or(pair[1].Alias, pair[1])
			p.keyCount++
			switch {
			case p.keyCount+len(queue) > maxDoctlConfigBytes/4:
				p.err = errors.New("its aliases expand to too many keys")
				return
			case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
				queue = append(queue, value.Content...)
			case key.Tag == "!!merge":
				queue = append(queue, value)
			case key.Kind != yaml.ScalarNode || isVisited[key.Value] && node == mapping:
				p.err = errors.New("it has a repeated key, or one that is not text")
			case !isVisited[key.Value]:
				isVisited[key.Value] = true
				visit(normalizeContextName(key.Value), value)
			}
		}
	}
}

func getScalar(node *yaml.Node) string {
	if node.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}
