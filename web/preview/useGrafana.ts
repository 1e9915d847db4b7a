import { grafana } from '../src/api/client';
import { useQuery } from '../src/api/query';

/** Reads a path of Grafana's API. */
export function useGrafana<T>(path: string) {
  return useQuery({
    queryKey: ['grafana', path],
    queryFn: async () => (await (await grafana('GET', path)).json()) as T,
  });
}
