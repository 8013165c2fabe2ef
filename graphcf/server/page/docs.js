// The API's reference. Its examples hold real ids, so it needs the token before it is loaded.

import { ask, authorization } from "./api.js";
import { unlocked } from "./unlock.js";

await unlocked(() => ask("about")).catch(console.error);

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  validatorUrl: null,
  requestInterceptor: (request) => ({ ...request, headers: { ...authorization(), ...request.headers } }),
});
