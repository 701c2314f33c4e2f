import { t } from "./text";

/** A page that has nothing to show yet, or cannot. */
export function Notice({ problem, children }: { problem?: string; children: string }) {
  return (
    <main class="page">
      <h1>Referee</h1>
      {problem ? (
        <>
          <p role="alert" class="problem">
            {problem}
          </p>
          <a href="#new">{t.newGame}</a>
        </>
      ) : (
        <p role="status">{children}</p>
      )}
    </main>
  );
}
