import { QueryClient, useQuery as useClientQuery, type UseQueryOptions } from '@tanstack/react-query';

const client = new QueryClient({
  defaultOptions: {
    queries: {
      // A reply is dropped once nothing shows it, so a page always opens on what the server says now.
      gcTime: 0,
      retry: false,
      refetchOnWindowFocus: false,
      refetchOnReconnect: true,
      // A request made offline fails, and the page says so. By default it would wait in silence.
      networkMode: 'always',
    },
  },
});
client.mount();

/** TanStack Query's hook. Grafana mounts each page by itself, so there is no root to hold a provider. */
export function useQuery<T>(options: UseQueryOptions<T>) {
  return useClientQuery(options, client);
}

/** After a write, reads again each query whose key starts with `name`. */
export async function refresh(name: string): Promise<void> {
  const queries = { queryKey: [name] };
  // A first read that is still under way would be joined, though it began before the write.
  await client.cancelQueries(queries);
  await client.invalidateQueries(queries);
}

/** Loads a chunk of code on demand. Unlike React.lazy, it can try again after a failure. */
export function useChunk<T>(name: string, load: () => Promise<T>) {
  return useQuery({ queryKey: ['chunk', name], queryFn: load, staleTime: Infinity, gcTime: Infinity });
}
