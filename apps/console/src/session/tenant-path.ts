// Every address names its tenant, as in /console/t/TENANT/webhooks, so a link shows the same page to whoever opens it.

const ADDRESS = /^\/console(?:\/t\/([\w-]+))?(.*)$/;

export const pathOfTenant = (tenantId: string): string => `/console/t/${tenantId}`;

export function readAddress(): { tenantId?: string; page: string } {
  const [, tenantId, path = ''] = ADDRESS.exec(location.pathname) ?? [];
  return { tenantId, page: path + location.search + location.hash };
}
