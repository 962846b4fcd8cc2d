package kubeconfig

import "go.yaml.in/yaml/v4"

// SetToken gives a new user a static token. It is for Render: no stored kubeconfig gets a token.
func (c *Config) SetToken(user *Item[User], token string) {
	c.Users.editFields(user, func(fields *yaml.Node) { setValue(fields, "token", newString(token)) })
}
