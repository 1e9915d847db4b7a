import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { TextArea, useStyles2 } from '@grafana/ui';
import type { ComponentPropsWithoutRef } from 'react';

const monospace = (theme: GrafanaTheme2) =>
  css({ fontFamily: theme.typography.fontFamilyMonospace, fontSize: theme.typography.bodySmall.fontSize });

/** A text area for YAML, JSON or a prompt. */
export function CodeArea(props: ComponentPropsWithoutRef<typeof TextArea>) {
  return <TextArea className={useStyles2(monospace)} spellCheck={false} {...props} />;
}
