// Runs oidc-provider behind a TLS proxy, with one public client and one user. The refresh token policy is the
// library's default. settings.json, in the working directory, is read again for each consent and each token.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const [issuer, port, clientId, redirect] = process.argv.slice(2);
const readSettings = () => JSON.parse(readFileSync('settings.json', 'utf8'));

const provider = new Provider(issuer, {
  clients: [{
    client_id: clientId,
    token_endpoint_auth_method: 'none',
    grant_types: ['authorization_code', 'refresh_token'],
    redirect_uris: [redirect],
  }],
  jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
  cookies: { keys: [randomUUID()] },
  claims: { email: ['email', 'email_verified'], team_role: ['team_role'] },
  conformIdTokenClaims: false,
  features: { devInteractions: { enabled: false } },
  findAccount: (_, accountId) => ({
    accountId,
    claims: () => ({ sub: accountId, email: 'person@example.com', email_verified: true, team_role: ['system:masters'] }),
  }),
  ttl: { IdToken: () => readSettings().seconds },
});
provider.proxy = true;

async function giveConsent(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: 'person', clientId });
  grant.addOIDCScope(params.scope);
  if (!readSettings().refresh) grant.rejectOIDCScope('offline_access');
  const result = { login: { accountId: 'person' }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const serve = provider.callback();
createServer((request, response) => {
  const handle = request.url.startsWith('/interaction/') ? giveConsent : serve;
  return handle(request, response);
}).listen(port, '127.0.0.1');
