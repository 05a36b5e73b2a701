export const WEB_URL_FORM = "an http or https URL with no user or password";

export function isWebUrl(written: string): boolean {
  return /^https?:\/\/[^/@]+(\/|$)/i.test(written) && URL.canParse(written);
}
