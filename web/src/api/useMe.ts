import { useEffect } from 'react';
import { api, body } from './client';
import { refresh, useQuery } from './query';
import type { Me } from './types';

const recheckEveryMs = 10_000;

const isLimited = (me: Me) =>
  me.storage === 'degraded' || me.paused || !me.model_configured || !me.quota.remaining_tokens;

/** The caller's quota and what works now. It is read when a run ends, and regularly while a notice is shown. */
export function useMe(idle: boolean, noticeShown: boolean): Me | undefined {
  useEffect(() => (idle ? undefined : () => void refresh('me')), [idle]);
  return useQuery({
    queryKey: ['me'],
    queryFn: ({ signal }) => body(api.GET('/me', { signal })),
    refetchInterval: ({ state: { data, error } }) =>
      (noticeShown || error !== null || (data !== undefined && isLimited(data))) && recheckEveryMs,
    // Notices are reviewed at each reply, even an equal one: a rate limit lifts with time alone.
    structuralSharing: false,
  }).data;
}
