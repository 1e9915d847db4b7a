import { defineConfig } from '@playwright/test';
import { existsSync } from 'node:fs';
import path from 'node:path';

const executablePath = (process.env.PATH ?? '')
  .split(path.delimiter)
  .map((folder) => path.join(folder, 'chromium'))
  .find((program) => existsSync(program));
if (!executablePath) throw new Error('The browser tests need chromium on PATH. `make servers` installs it.');

const host = process.env.SRELENS_HOST === 'serve' ? 'serve' : 'plugin';

export default defineConfig({
  testDir: 'e2e',
  testMatch: process.env.MEASURE ? '*.measure.ts' : '*.spec.ts',
  // A test runs under both hosts, unless its title ends in the tag of one.
  grepInvert: host === 'serve' ? /@plugin/ : /@serve/,
  outputDir: `test-results/${host}`,
  // Each test has servers of its own.
  fullyParallel: true,
  workers: process.env.MEASURE ? 1 : 2,
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  // Tests wait for states, never for time. These only end a hang, so they allow for a busy machine.
  timeout: 180_000,
  expect: { timeout: 45_000 },
  use: {
    launchOptions: { executablePath, args: ['--disable-gpu'] },
    actionTimeout: 45_000,
    timezoneId: 'Asia/Seoul',
    viewport: { width: 1440, height: 900 },
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
  },
});
