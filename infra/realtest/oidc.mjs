// oidc-provider on loopback: node oidc.mjs PORT USERS, where USERS is JSON that maps each login to its claims.
// Its sign-in page takes a login with no password. The library's own pages are not used, since they load fonts from the internet.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import Provider from "oidc-provider";

const port = process.argv[2], users = JSON.parse(process.argv[3]);
const findUser = (sub) => Object.values(users).find((user) => user.sub === sub);

// A native client's loopback redirect URI may have any port (RFC 8252, section 7.3).
const createClient = (id, path) => ({ client_id: id, application_type: "native", token_endpoint_auth_method: "none", redirect_uris: [`http://127.0.0.1${path}`] });

// localhost and 127.0.0.1 are different sites to a browser.
const provider = new Provider(`http://localhost:${port}`, {
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  clients: [createClient("approvals-page", "/approvals"), createClient("agent", "/callback")],
  claims: { openid: ["sub"], profile: ["name"], email: ["email"], groups: ["groups"] },
  clockTolerance: 0,
  ttl: { AuthorizationCode: (_, code) => (findUser(code.accountId).code_expires ? 1 : 300) },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => findUser(sub) }),
  extraTokenClaims: (_, token) => ({ name: findUser(token.accountId).name, groups: findUser(token.accountId).groups }),
  renderError: (context, error) => { context.body = JSON.stringify(error); },
  features: {
    devInteractions: { enabled: false },
    resourceIndicators: { useGrantedResource: () => true, getResourceServerInfo: () => ({ scope: "notes:read notes:write", accessTokenFormat: "jwt" }) },
  },
});

async function serveSignIn(context) {
  const { params } = await provider.interactionDetails(context.req, context.res);
  const user = users[context.query.login];
  if (!user) {
    context.type = "html";
    context.body = `<form><input id="login" name="login"></form>`;
    return;
  }
  const grant = new provider.Grant({ accountId: user.sub, clientId: params.client_id });
  if (params.resource) grant.addResourceScope(params.resource, params.scope);
  else grant.addOIDCScope(params.scope);
  context.redirect(await provider.interactionResult(context.req, context.res, { login: { accountId: user.sub }, consent: { grantId: await grant.save() } }));
}

provider.use(async (context, next) => {
  // Without the session cookie, each sign-in can be another user's.
  context.req.headers.cookie = context.get("cookie").split("; ").filter((cookie) => !cookie.startsWith("_session")).join("; ");
  if (context.path.startsWith("/interaction/")) return serveSignIn(context);
  await next();
  if (findUser(context.oidc?.entities.AuthorizationCode?.accountId)?.code_expires) await sleep(2000);
});
provider.listen(port, "127.0.0.1");
