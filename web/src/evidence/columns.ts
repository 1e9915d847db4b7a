export interface Column {
  name: string;
  kind: 'figure' | 'prose' | 'word';
  /** How much of its bar each row fills, from 0 to 1, in a column that has bars. */
  shares?: number[];
  isBaseline: boolean;
}

const figure = /^[+≥<>-]? ?(\d[\d.]*) ?([^\s\d:]{0,6})$/;
const maxWordLength = 28;

// Columns that hold one measure before and after a change.
const compared = ['before', 'after', 'lines'];

const sizeOf = (cell: string) => Number(figure.exec(cell)?.[1] ?? 0);

/** The largest figure, if all are in one unit: otherwise their bars could not be compared. */
function sharedScale(cells: string[]): number | undefined {
  const figures = cells.filter((cell) => sizeOf(cell) > 0);
  const units = new Set(figures.map((cell) => figure.exec(cell)?.[2]));
  return units.size === 1 ? Math.max(...figures.map(sizeOf)) : undefined;
}

/** Decides how to show each column of a table of text. Shares get bars, and so do figures before and after. */
export function describeColumns(names: string[], rows: string[][]): Column[] {
  const cellsOf = (name: string) => rows.map((row) => row[names.indexOf(name)] ?? '');
  const pair = compared.filter((name) => names.includes(name));
  const pairScale = pair.length === 2 ? sharedScale(pair.flatMap(cellsOf)) : undefined;
  return names.map((name) => {
    const cells = cellsOf(name);
    const column: Column = { name, kind: 'word', isBaseline: /before|usual/.test(name) };
    if (cells.some((cell) => cell.length > maxWordLength)) return { ...column, kind: 'prose' };
    if (!cells.some((cell) => figure.test(cell))) return column;
    const scale = name.includes('share') ? 100 : pair.includes(name) && pairScale;
    const shares = scale ? cells.map((cell) => (cell.startsWith('-') ? 0 : sizeOf(cell) / scale)) : undefined;
    return { ...column, kind: 'figure', shares };
  });
}
