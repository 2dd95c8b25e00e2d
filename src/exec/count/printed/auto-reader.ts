/** `--progress auto`: finds the common forms of a count, and takes one only once it has risen. */
import { asHeldOut, isHeldOut } from '../held-out.ts';
import type { PacedValues } from '../paced-values.ts';
import { anyNumber, NumberReader, PLAIN_NUMBER } from './numbers.ts';
import { hasResult, type Printed } from './printed-count.ts';

const [N, OF] = [`(${PLAIN_NUMBER})`, String.raw`\s*(?:/|(?:out )?of)\s*`];
const BETWEEN = String.raw`[\s:=#[('"]*`;
const STEP_WORDS =
  'steps?|iter|iters|iterations?|it|batch|batches|updates?|timestep|frame|generation|episode|sweep|cycle';
const EPOCH = new RegExp(
  String.raw`(?:(?<![a-z])epoch(?:\(\w+\))?|^train(?=: *\d+ \[))${BETWEEN}${N}(?:${OF}${N})?`,
  'i',
);
/** As in "[3/10][40/200]". */
const EPOCH_IN_BRACKETS = new RegExp(
  String.raw`\[\s*${N}${OF}${N}\](?= ?\[\s*${PLAIN_NUMBER}${OF})`,
);
/** Best first. Each gives the count, and the total if there is one. */
const FORMS = {
  stepOf: String.raw`(?<![a-z/])(?:${STEP_WORDS})${BETWEEN}${N}${OF}${N}`,
  fraction: String.raw`(?<![\w/.,:-])${N}${OF}${N}(?![\w/]|[.:]\d)`,
  percent: String.raw`(?<![\w.,+-])${N} ?%`,
  step: String.raw`(?<![a-z/]|per[ _])(?:${STEP_WORDS})${BETWEEN}${N}(?![\w/%]|[.:]\d| ?m?s\b)`,
};
const PATTERNS = Object.entries(FORMS).map(([kind, source]) => ({
  kind,
  regExp: new RegExp(source, 'gi'),
}));
/** A number after one of these words measures something else. */
const NOT_PROGRESS =
  /acc|correct|score|err|loss|top|prec|recall|passed|fail|rank|gpu|cuda|cpu|device|node|worker|thread|mem|ram\b|disk|util|usage|retry|attempt|best|date|save|checkpoint/i;
const BEFORE_A_PERCENTAGE = /^(|info|debug|progress|completed?|done|finished|\w+ing)$/i;
const AFTER_A_PERCENTAGE = /^\W*(complete|done|finished)/i;
const VALUE = new RegExp(
  String.raw`(?<![\w/])((?:(?:train|val|valid|test|eval)[ /])?(?:\w*loss\w*|(?:\w+_)?acc(?:uracy)?|lr|residual|grad_norm))['"]?[\s:=']+(${anyNumber(false)})`,
  'gi',
);
const MOST_CANDIDATES = 64;

/** As in "best loss so far at epoch 3", which is not where the job is now. */
const isRecalled = ({ input, index }: RegExpExecArray): boolean =>
  /\b(best|resum|load|sav|restor|warm)[^,;|]{0,40}$/i.test(input.slice(0, index));

function nameOf(printed: string, line: string): string {
  const name = printed.toLowerCase().replace(' ', '_');
  return isHeldOut(line) ? asHeldOut(name) : name;
}

interface Candidate {
  form: string;
  text: string;
  /** Its form's place among the forms. */
  rank: number;
  done: number;
  total: number | undefined;
  rises: number;
  /** The numbers of the lines at which its rise began, and at which it last rose. */
  since: number;
  roseAt: number;
  isTaken: boolean;
}

export class AutoReader {
  /** Why it has taken no count though it has seen some. */
  doubt: string | null = null;
  readonly #values: PacedValues;
  readonly #tell: (message: string) => void;
  readonly #numbers = new NumberReader();
  readonly #candidates = new Map<string, Candidate>();
  #epoch: { number: number; isTaken: boolean } | null = null;
  #lines = 0;

  constructor(values: PacedValues, tell: (message: string) => void) {
    this.#values = values;
    this.#tell = tell;
  }

  read(line: string): Printed | null {
    if (!/\d/.test(line)) return null;
    this.#lines++;
    const epoch = EPOCH.exec(line) ?? EPOCH_IN_BRACKETS.exec(line);
    // Its word stays, as that which a fraction after it follows.
    const seen = this.#candidatesIn(epoch ? line.replace(epoch[0], 'epoch ') : line);
    const step = this.#stepAmong(seen);
    const epochs = epoch && this.#epochIn(epoch, !!step);
    if (!step && !epochs) return null;
    for (const [, name = '', text = ''] of line.matchAll(VALUE)) {
      const value = this.#numberIn(text);
      if (value !== undefined) this.#values.take(nameOf(name, line), value);
    }
    const isMidEpoch = seen.some(({ rank, done, total = 0 }) => rank < 2 && done < total);
    return { hasResult: hasResult(line) && !isMidEpoch, ...epochs, ...step };
  }

  #numberIn(text: string | undefined, atLeast = 0): number | undefined {
    const reading = this.#numbers.read(text ?? '', atLeast);
    return typeof reading === 'string' ? undefined : reading.value;
  }

  #epochIn(match: RegExpExecArray, hasStep: boolean): Partial<Printed> | null {
    const [text, number, of] = match;
    const [epoch, epochs] = [this.#numberIn(number), this.#numberIn(of)];
    const before = this.#epoch;
    if (epoch === undefined || epoch > (epochs ?? Infinity) || isRecalled(match)) return null;
    const isTaken =
      !!before?.isTaken || !!epochs || hasStep || epoch > (before?.number ?? Infinity);
    if (isTaken && !before?.isTaken)
      this.#tell(`--progress auto takes the epoch from lines with "${text}".`);
    this.#epoch = { number: epoch, isTaken };
    return isTaken ? { epoch, epochs } : null;
  }

  #candidatesIn(line: string): Candidate[] {
    return PATTERNS.flatMap(({ kind, regExp }, rank) =>
      [...line.matchAll(regExp)]
        .slice(0, 4)
        .flatMap((match) => this.#note(kind, rank, match) ?? []),
    );
  }

  #stepAmong(seen: Candidate[]): Partial<Printed> | null {
    const taken = seen.find((one) => one.isTaken) ?? seen.find((one) => this.#mayTake(one));
    if (!taken) return null;
    if (!taken.isTaken)
      this.#tell(`--progress auto takes the count from lines with "${taken.text}".`);
    [taken.isTaken, this.doubt] = [true, null];
    const { done, total, form } = taken;
    return { done, total, form, unit: form.startsWith('percent') ? '%' : 'steps' };
  }

  #note(kind: string, rank: number, match: RegExpExecArray): Candidate | null {
    const { 0: text, index, input } = match;
    const [before, after] = [input.slice(0, index), input.slice(index + text.length)];
    const word = (
      /^[a-z]+/i.exec(text)?.[0] ??
      /([a-z_]*)[^a-z]*$/i.exec(before.slice(-60))?.[1] ??
      ''
    ).toLowerCase();
    const isOther =
      kind === 'percent'
        ? !BEFORE_A_PERCENTAGE.test(word) && !AFTER_A_PERCENTAGE.test(after)
        : false;
    if (isOther || (kind.startsWith('step') ? isRecalled(match) : NOT_PROGRESS.test(word)))
      return null;
    const form = `${kind} ${word}`;
    const old = this.#candidates.get(form);
    const done = this.#numberIn(match[1], old?.done);
    const total = kind === 'percent' ? 100 : this.#numberIn(match[2], done);
    if (done === undefined || done > (total ?? Infinity) || total === 0) return null;
    const goesOn = old && done >= old.done && total === old.total;
    const hasRisen = goesOn && done > old.done;
    const candidate = {
      ...{ form, rank, done, total, text, isTaken: !!old?.isTaken },
      rises: goesOn ? old.rises + Number(hasRisen) : 0,
      since: goesOn && old.rises < 2 ? old.since : goesOn ? old.roseAt : this.#lines,
      roseAt: hasRisen ? this.#lines : goesOn ? old.roseAt : 0,
    };
    if (old || this.#candidates.size < MOST_CANDIDATES) this.#candidates.set(form, candidate);
    return candidate;
  }

  /** Not while another count rises beside it that is as likely, or has been taken. */
  #mayTake(one: Candidate): boolean {
    if (one.rises < (one.rank === 0 ? 1 : 2)) return false;
    const rival = [...this.#candidates.values()].find((other) => {
      const isBeside =
        other.roseAt > one.since ||
        (other.rank === one.rank &&
          !other.isTaken &&
          other.since > one.since &&
          other.since < this.#lines);
      return other.form !== one.form && isBeside && (other.isTaken || other.rank <= one.rank);
    });
    if (rival && !rival.isTaken && rival.rank === one.rank)
      this.doubt = `both "${rival.text}" and "${one.text}" rise`;
    return !rival;
  }
}
