package tokencache

import "doks-auth/internal/sso"

const sessionSuffix = ".sso"

func newSessionKey(issuer string) Key { return NewKey("session", issuer) }

// GetSession returns the single sign-on session of a Record's Issuer, or the zero Session.
func (c Cache) GetSession(issuer string) sso.Session {
	session, _ := c.readJSON[sso.Session](newSessionKey(issuer), sessionSuffix)
	return session
}

// PutSession stores the session of a Record's Issuer.
func (c Cache) PutSession(issuer string, session sso.Session) {
	if err := c.writeJSON(newSessionKey(issuer), sessionSuffix, session); err != nil {
		c.Logf("cannot cache the single sign-on session: %v", err)
	}
}
