import { Dialog } from "../table/Dialog";
import { t } from "../text";
import type { Check, Recording } from "./recording";

export function problemText({ title, problem }: Check): string {
  const step = problem?.step;
  const where = step === undefined ? "" : problem?.after ? t.afterMove(step) : t.atMove(step);
  return t.titled(where, problem?.message || t.failedCheck(t.finding(title)));
}

export function Audit(props: { recording: Recording; go(step: number): void; onClose(): void }) {
  const { verdict, match, date } = props.recording;
  const show = (step: number) => {
    props.go(step);
    props.onClose();
  };
  return (
    <Dialog title={t.audit} onClose={props.onClose}>
      <p class="doc">{t.matchOf(match, date)}</p>
      <ul class="checks">
        {verdict.checks.map((check) => (
          <li key={check.title}>
            <span class={check.status}>{t.statuses[check.status]}</span>
            <div>
              {t.finding(check.title)}
              {check.problem && (
                <button type="button" class="passage" onClick={() => show(check.problem?.step ?? 0)}>
                  {problemText(check)}
                </button>
              )}
            </div>
          </li>
        ))}
      </ul>
      {verdict.unproven.length > 0 && <h3>{t.unproven}</h3>}
      <ul>
        {verdict.unproven.map((doubt) => (
          <li key={doubt}>{t.finding(doubt)}</li>
        ))}
      </ul>
      {verdict.key && (
        <p class="doc">
          {t.signedBy} <code>{verdict.key}</code>
        </p>
      )}
      <p class="doc">{t.auditNote}</p>
    </Dialog>
  );
}
