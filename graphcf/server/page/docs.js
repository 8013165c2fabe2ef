// The API's reference. Its examples hold real ids, so it needs the token before it is loaded.

import { ask, headers } from "./api.js";

await ask("about").catch(console.error);

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  validatorUrl: null,
  requestInterceptor: (request) => ({ ...request, headers: { ...headers(), ...request.headers } }),
});
