import { Button } from '@grafana/ui';
import { useState } from 'react';
import { DashboardPicker } from './DashboardPicker';

/** Lets the user choose the dashboard that a chart is proposed for. */
export function AddToDashboard({ onChoose }: { onChoose: (uid: string) => void }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="secondary" size="sm" icon="apps" aria-expanded={open} onClick={() => setOpen(!open)}>
        Add to a dashboard
      </Button>
      {open && <DashboardPicker onChoose={onChoose} />}
    </>
  );
}
