// What Node can do and this sandbox cannot. Each must throw, and name what it lacks.

const day = new Date(0);
throws(() => day.toLocaleDateString('th-TH'), 'RangeError', 'The locale th-TH is not supported: use de-DE, en-AU');
throws(() => day.toLocaleDateString('en-US-u-hc-h23'), 'RangeError', 'en-US-u-hc-h23');
throws(() => day.toLocaleDateString('en', {calendar: 'hebrew'}), 'RangeError', 'calendar: hebrew');
throws(() => day.toLocaleDateString('en', {era: 'short'}), 'RangeError', 'era: short');
throws(() => day.toLocaleDateString('en', {year: 'numeric', day: 'numeric'}), 'RangeError', 'set of date and time fields');
throws(() => day.toLocaleTimeString('en', {hourCycle: 'h24'}), 'RangeError', 'use h12, h23');
throws(() => day.toLocaleTimeString('en', {timeZone: 'Asia/Kathmandu', timeZoneName: 'long'}), 'RangeError', 'Asia/Kathmandu');
throws(() => day.toLocaleTimeString('de', {timeZone: 'Europe/Berlin', timeZoneName: 'short'}), 'RangeError', 'locale de');
throws(() => new Intl.DateTimeFormat().formatRange(0, 1), 'RangeError', 'formatRange');
throws(() => (1).toLocaleString('en', {notation: 'scientific'}), 'RangeError', 'notation: scientific');
throws(() => (1).toLocaleString('de', {notation: 'compact'}), 'RangeError', 'Compact notation in the locale de');
throws(() => (1).toLocaleString('en', {style: 'currency', currency: 'USD', currencyDisplay: 'name'}), 'RangeError', 'currencyDisplay: name');
throws(() => (1).toLocaleString('en', {style: 'unit', unit: 'acre'}), 'RangeError', 'unit: acre');
throws(() => 'a'.localeCompare('b', 'zh'), 'RangeError', 'locale zh');
throws(() => new Intl.PluralRules('pl'), 'RangeError', 'locale pl');
throws(() => new Intl.ListFormat('de'), 'RangeError', 'locale de');
throws(() => new Intl.Segmenter(), 'RangeError', 'Intl.Segmenter');
throws(() => new TextDecoder('shift_jis'), 'RangeError', 'shift_jis');
throws(() => crypto.createHash('md5'), 'TypeError', 'crypto.createHash');
throws(() => structuredClone(0, {transfer: [new ArrayBuffer(1)]}), 'TypeError', 'transfer');
throws(() => RegExp.$1, 'TypeError', 'RegExp.$1');
throws(() => new Blob().stream(), 'TypeError', 'Streams');
