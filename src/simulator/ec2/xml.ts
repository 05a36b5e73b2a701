/** An array becomes `<item>` elements, and an undefined field is left out. */
export type Xml = string | number | boolean | Xml[] | { [element: string]: Xml | undefined };

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "\r": "&#13;",
};

function render(value: Xml): string {
  if (typeof value !== "object") return `${value}`.replace(/[&<>"\r]/g, (found) => ENTITIES[found] ?? found);
  if (Array.isArray(value)) return value.map((item) => `<item>${render(item)}</item>`).join("");
  let text = "";
  for (const name in value) {
    const child = value[name];
    if (child !== undefined) text += `<${name}>${render(child)}</${name}>`;
  }
  return text;
}

export function xmlResponse(status: number, root: string, content: Xml, namespace?: string): Response {
  const opening = namespace ? `${root} xmlns="${namespace}"` : root;
  return new Response(`<?xml version="1.0" encoding="UTF-8"?>\n<${opening}>${render(content)}</${root}>`, {
    status,
    headers: { "content-type": "text/xml;charset=UTF-8" },
  });
}
