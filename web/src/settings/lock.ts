import { api } from '../api/client';
import { ApiError } from '../api/error';

const route = '/admin/settings/locks/{id}';
/** The backend frees a lock after this time. */
const lockMs = 30_000;
const retryMs = 250;

/**
 * Runs `save` while no other administrator's page does, since Grafana lets the later of two writes win.
 * `save` must call `ensureHeld` just before it writes.
 */
export async function whileLocked<T>(save: (ensureHeld: () => void) => Promise<T>): Promise<T> {
  const lock = { params: { path: { id: crypto.getRandomValues(new Uint32Array(4)).join('-') } } };
  const began = Date.now();
  let asked: number;
  for (;;) {
    asked = Date.now();
    try {
      await api.PUT(route, lock);
      break;
    } catch (error) {
      if (!(error instanceof ApiError && error.code === 'busy') || asked - began > lockMs) throw error;
      await new Promise((resolve) => setTimeout(resolve, retryMs));
    }
  }
  try {
    return await save(() => {
      if (Date.now() - asked > lockMs / 2) throw new Error('The server took too long to answer. Save again.');
    });
  } finally {
    await api.DELETE(route, lock).catch(() => undefined); // or else it expires
  }
}
