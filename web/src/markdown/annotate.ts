import type { Emphasis, Nodes, PhrasingContent, Root } from 'mdast';
import { findAndReplace } from 'mdast-util-find-and-replace';
import type { Result } from '../api/types';

// The forms that the backend's answer check takes for citations.
const citationList = /[[(【［（]\s*E\d+(?:\s*(?:[,;、，~–-]|and)?\s*E\d+)*\s*[\])】］）]/g;
const citationRange = /E(\d+)(?:\s*[~–-]\s*E(\d+))?/g;
const maxRangeLength = 20;

function element(hName: string, value: string, title?: string): Emphasis {
  return { type: 'emphasis', data: { hName, hProperties: { title } }, children: [{ type: 'text', value }] };
}

function citations(list: string): PhrasingContent[] {
  return [...list.matchAll(citationRange)].flatMap(([, first, last = first]) => {
    const [from, to] = [Number(first), Number(last)];
    const isRange = from <= to && to - from < maxRangeLength;
    const numbers = isRange ? Array.from({ length: to - from + 1 }, (_, i) => from + i) : [from, to];
    return numbers.map((n) => element('cite', `E${n}`));
  });
}

/** Matches a claim, but not 5% inside 25% or 0.5%. */
function claimPattern(claim: string): RegExp {
  const literal = claim.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`(?<!\\w|\\d[.,])${literal}(?!\\w|[.,]\\d)`, 'g');
}

/** Marks a claim inside code, whose text findAndReplace does not reach. */
function markCode(node: Nodes, pattern: RegExp, title: string) {
  if ('children' in node) node.children.forEach((child) => markCode(child, pattern, title));
  if (node.type !== 'inlineCode' && node.type !== 'code') return;
  const text = (value: string) => ({ type: 'text' as const, value });
  const parts = node.data?.hChildren ?? [text(node.value)];
  const hChildren = parts.flatMap((part): typeof parts => {
    if (part.type !== 'text') return [part];
    return part.value
      .split(new RegExp(`(${pattern.source})`))
      .map((value, i) =>
        i % 2 ? { type: 'element', tagName: 'mark', properties: { title }, children: [text(value)] } : text(value),
      );
  });
  node.data = { ...node.data, hChildren };
}

/** A remark plugin that puts unsupported claims in `mark` elements and citations in `cite` elements. */
export function annotate({ unsupported }: Pick<Result, 'unsupported'>) {
  return (tree: Root) => {
    for (const { claim, reason } of unsupported) {
      // A citation of nothing is shown as such by its own element.
      if (!claim || /^E\d+$/.test(claim)) continue;
      const [pattern, title] = [claimPattern(claim), `Not supported: ${reason}`];
      findAndReplace(tree, [pattern, (text: string) => element('mark', text, title)]);
      markCode(tree, pattern, title);
    }
    findAndReplace(tree, [citationList, citations], { ignore: ['link', 'linkReference'] });
  };
}
