import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';

/** Where controls must be large enough for a finger. */
export const touch = '@media (pointer: coarse), (max-width: 480px)';

/** Enlarges the buttons within that are only an icon. */
export const tappableIcons = {
  [touch]: { 'button:has(> svg:only-child)': { minWidth: 28, minHeight: 28, margin: 0 } },
};

/** The bar at the top of each of the chat page's panes. */
export const paneHeader = (theme: GrafanaTheme2) =>
  css({
    display: 'flex',
    alignItems: 'center',
    flexShrink: 0,
    gap: theme.spacing(1),
    height: theme.spacing(6),
    padding: theme.spacing(0, 2),
    borderBottom: `1px solid ${theme.colors.border.weak}`,
    ...tappableIcons,
  });

/** A bordered box. */
export const card = (theme: GrafanaTheme2) =>
  css({
    display: 'flex',
    flexDirection: 'column',
    gap: theme.spacing(1.5),
    padding: theme.spacing(2),
    border: `1px solid ${theme.colors.border.weak}`,
    borderRadius: theme.shape.radius.default,
  });

/** For controls that switch panes, where only one fits. */
export const narrowOnly = (theme: GrafanaTheme2) => css({ [theme.breakpoints.up('lg')]: { display: 'none' } });
