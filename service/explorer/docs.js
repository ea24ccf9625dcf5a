// The page at /docs. Its calls go to wherever the page came from, which may be under a proxy's prefix.

const spec = await (await fetch("openapi.json")).json();
spec.servers = [{ url: new URL(".", document.baseURI).href.slice(0, -1) }];
SwaggerUIBundle({ spec, dom_id: "#calls", deepLinking: true });
