// A second verifier of receipts, written from docs/reference/receipts.md alone.
import { createHash, createPublicKey, verify } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const USAGE = 'usage: node verify-receipt.mjs --key ORIGIN=BASE64 [--key ...] FILE...';
const EMPTY = Buffer.alloc(0);
const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** @typedef {{type: string, value?: any}} Item A CBOR item. Whole numbers are BigInts. */

/** @type {(condition: unknown, cause: string) => void} */
function check(condition, cause) {
  if (!condition) throw new Error(cause);
}

/** @type {(...parts: Buffer[]) => Buffer} */
const sha256 = (...parts) => createHash('sha256').update(Buffer.concat(parts)).digest();

/** @type {(key: Buffer, signature: Buffer, text: string, bytes: Buffer) => boolean} */
function isSigned(key, signature, text, bytes) {
  if (key.length !== 32 || signature.length !== 64) return false;
  const publicKey = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: key.toString('base64url') } });
  return verify(null, Buffer.concat([Buffer.from(text), bytes]), publicKey, signature);
}

/** @type {(bytes: Buffer, name: string) => Item} Reads the one CBOR item that `bytes` holds. */
function readCbor(bytes, name) {
  let offset = 0;
  /** @type {(length: number | bigint) => Buffer} */
  function take(length) {
    check(length <= bytes.length - offset, `${name} ends too early`);
    return bytes.subarray(offset, (offset += Number(length)));
  }
  /** @type {() => Item} */
  function item() {
    const [first] = take(1);
    const [major, info] = [first >> 5, first & 31];
    check(info < 28, `${name} has an indefinite or reserved length`);
    const argument = info < 24 ? BigInt(info) : BigInt(`0x${take(1 << (info - 24)).toString('hex')}`);
    if (major <= 1) return { type: 'number', value: major === 0 ? argument : -1n - argument };
    if (major <= 3) return { type: major === 2 ? 'bytes' : 'text', value: take(argument) };
    if (major === 5) {
      const map = new Map();
      for (let i = 0n; i < argument; i++) {
        const [key, value] = [item(), item()];
        map.set(key.type === 'number' && !map.has(key.value) ? key.value : 'other or repeated key', value);
      }
      return { type: 'map', value: map };
    }
    if (major === 4) for (let i = 0n; i < argument; i++) item();
    if (major === 6) item();
    return major === 7 && (info === 20 || info === 21) ? { type: 'boolean', value: info === 21 } : { type: 'other' };
  }
  const result = item();
  check(offset === bytes.length, `${name} has bytes after its end`);
  return result;
}

/** @param {Buffer} bytes @param {string} name */
function readEntry(bytes, name) {
  const root = readCbor(bytes, name);
  /** @type {(path: number[], type: string, absent: any, isValid?: (value: any) => boolean) => any} */
  function field(path, type, absent, isValid = () => true) {
    let item = root;
    for (const key of path) {
      check(item.type === 'map' && !item.value.has('other or repeated key'), `${name} lacks a map with distinct whole numbers as keys`);
      item = item.value.get(BigInt(key));
      if (!item) return absent;
    }
    check(item.type === type && isValid(item.value), `${name} has a bad value at key ${path.join('.')}`);
    return item.value;
  }
  const number = (...path) => field(path, 'number', 0n, (value) => value >= 0n);
  const text = (...path) => UTF8.decode(field(path, 'text', EMPTY));
  const sized = (length, ...path) => field(path, 'bytes', EMPTY, (value) => value.length === length);
  return {
    id: sha256(bytes), origin: text(1), position: number(2), kind: number(3), time: number(4),
    subject: sized(32, 7, 3), device: sized(18, 8), deviceName: text(10, 1),
    deviceKey: sized(32, 12), deviceSignature: sized(64, 13), sequence: number(14),
    range: { origin: text(19, 1), first: number(19, 2), last: number(19, 3, 1), hash: sized(32, 19, 3, 2) },
    measuredAt: field([20], 'number', 0n), timeUnsigned: field([21], 'boolean', false), payload: field([255], 'bytes', EMPTY),
  };
}

/** @type {(value: unknown, name: string, length?: number) => Buffer} */
function readHex(value, name, length) {
  check(typeof value === 'string' && value.length % 2 === 0 && !/[^0-9a-f]/.test(value), `${name} is not lower-case hex`);
  check(length === undefined || value.length === 2 * length, `${name} is not ${length} bytes`);
  return Buffer.from(value, 'hex');
}

/** @type {(value: any, name: string, fields: string[]) => void} */
function checkFields(value, name, fields) {
  const present = Object.keys(value ?? {});
  check(present.length === fields.length && fields.every((field) => present.includes(field)),
    `${name} does not have exactly the fields ${fields.join(', ')}`);
}

/** Reads a proof. `hashes[i]` is the specification's Hᵢ. @param {any} json @param {string} name */
function readProof(json, name) {
  checkFields(json, name, ['entry', 'before', 'after', 'signed_after', 'signature', 'key']);
  const { after, signed_after: signedAfter } = json;
  check(Array.isArray(after) && after.length <= 255, `${name}.after is not an array of up to 255 values`);
  check(Number.isInteger(signedAfter) && signedAfter >= 0 && signedAfter <= after.length, `${name}.signed_after is out of range`);
  const entry = readEntry(readHex(json.entry, `${name}.entry`), `${name}.entry`);
  const hashes = [sha256(readHex(json.before, `${name}.before`, 32), entry.id)];
  for (const id of after) hashes.push(sha256(hashes.at(-1), readHex(id, `a value of ${name}.after`, 32)));
  const [signature, key] = [readHex(json.signature, `${name}.signature`, 64), readHex(json.key, `${name}.key`, 32)];
  return { ...entry, name, hashes, afterLength: after.length, signedAfter, signature, key };
}

/** @type {(json: any, keys: Map<string, Buffer>) => void} Throws unless the receipt is sound. */
function checkReceipt(json, keys) {
  const receipt = json?.receipt === undefined ? json?.data : json;
  checkFields(receipt, 'the receipt', ['receipt', 'reading', 'registration', 'confirmation']);
  check(receipt.receipt === 1, 'the version is not 1');
  const reading = readProof(receipt.reading, 'reading');
  const registration = readEntry(readHex(receipt.registration, 'registration'), 'registration');
  const confirmation = readProof(receipt.confirmation, 'confirmation');

  // 1. Each proof leads to a head that its origin has signed.
  for (const { name, origin, key, signature, hashes, signedAfter } of [reading, confirmation]) {
    check(keys.get(origin)?.equals(key), `${name}.key is not a trusted key of "${origin}"`);
    check(isSigned(key, signature, 'fusionsim log v1\n', hashes[signedAfter]), `"${origin}" has not signed the ${name}'s head`);
  }

  // 2. The origins are right.
  check(confirmation.origin === 'cloud', "the confirmation's origin is not the cloud");
  check(reading.origin !== 'cloud', "the reading's origin is the cloud");

  // 3. The registration is the reading's.
  check(reading.kind === 2n, 'the reading is not of kind 2');
  check(registration.kind === 1n, 'the registration is not of kind 1');
  check(reading.subject.equals(registration.id), "the reading's subject is not the registration");
  const wholeDevice = Buffer.concat([reading.device.subarray(0, 14), Buffer.alloc(4)]);
  check(registration.device.equals(wholeDevice), "the registration's device is not the reading's");

  // 4. The device has signed the reading.
  const guid = reading.device.toString('hex').toUpperCase().replace(/^(.{12})(.{12})(.{4})/, '$1-$2-$3-');
  const header = reading.measuredAt === 0n || reading.timeUnsigned
    ? `fusionsim reading v1\n${guid}\n${reading.sequence}\n`
    : `fusionsim reading v2\n${guid}\n${reading.sequence}\n${reading.measuredAt}\n`;
  check(isSigned(registration.deviceKey, reading.deviceSignature, header, reading.payload), 'the device has not signed the reading');

  // 5. The confirmation is the reading's.
  let m = 0;
  if (confirmation.kind === 3n) {
    check(confirmation.subject.equals(reading.id), "the confirmation's subject is not the reading");
  } else {
    const { origin, first, last, hash } = confirmation.range;
    check(confirmation.kind === 12n, 'the confirmation is not of kind 3 or 12');
    check(origin === reading.origin && first <= reading.position && reading.position <= last, 'the reading is not in the confirmed range');
    m = Number(last - reading.position);
    check(reading.hashes[m]?.equals(hash), "the reading's proof does not lead to the range's hash");
  }

  // 6. No ID is left over.
  check(reading.afterLength === Math.max(m, reading.signedAfter), 'reading.after has IDs left over');
  check(confirmation.afterLength === confirmation.signedAfter, 'confirmation.after has IDs left over');
}

/** @type {() => {keys: Map<string, Buffer>, files: string[]}} Throws on bad usage. */
function readArguments() {
  const { values, positionals } = parseArgs({ options: { key: { type: 'string', multiple: true } }, allowPositionals: true });
  check(values.key && positionals.length > 0, 'a key and a file are needed');
  const keys = new Map();
  for (const argument of values.key) {
    const [, origin, base64] = /^([^=]+)=([A-Za-z0-9+/]{43}=)$/.exec(argument) ?? [];
    check(origin, `--key ${argument} is not an origin and 32 bytes in base64`);
    check(!keys.has(origin), `${origin} has more than one --key`);
    keys.set(origin, Buffer.from(base64, 'base64'));
  }
  return { keys, files: positionals };
}

/** @type {(line: string) => void} Prints one line, with control characters and line separators escaped. */
const print = (line) => console.log(line.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`));

try {
  const { keys, files } = readArguments();
  for (const file of files) {
    try {
      checkReceipt(JSON.parse(readFileSync(file, 'utf8')), keys);
      print(`${file}: sound`);
    } catch (error) {
      print(`${file}: not sound: ${error.message}`);
      process.exitCode = 1;
    }
  }
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 2;
}
