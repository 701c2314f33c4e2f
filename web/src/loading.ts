import { useEffect, useState } from "preact/hooks";

export interface Loaded<T> {
  /** The latest value that came, which may be for earlier inputs. */
  value?: T;
  error?: unknown;
  /** Whether `value` or `error` is for the present inputs. */
  current: boolean;
}

/** Loads whenever `inputs` changes, once it has been the same for `afterMs`, and then again every `everyMs`. */
export function useLoaded<T>(load: () => Promise<T>, inputs: string, { afterMs = 0, everyMs = 0 } = {}): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: unknown; inputs?: string }>({});
  useEffect(() => {
    let wanted = true;
    const run = async () => {
      const outcome = await load().then(
        (value) => ({ value, error: undefined }),
        (error) => ({ error }),
      );
      if (!wanted) return;
      setState((was) => ({ ...was, ...outcome, inputs }));
      if (everyMs) timer = setTimeout(run, everyMs);
    };
    let timer = setTimeout(run, afterMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [inputs]);
  return { ...state, current: state.inputs === inputs };
}
