import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';

const repository = path.resolve(import.meta.dirname, '../..');

/** Listens on a free loopback port, and returns it. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const holder = createServer();
  const port = await listen(holder);
  await once(holder.close(), 'close');
  return port;
}

export interface Program {
  /** The part of its output that showed it to be ready. */
  ready: string;
  output: () => string;
  stop: () => Promise<void>;
}

/** Starts a program in the repository's root, and waits until its output matches `ready`. */
export function start(command: string, args: string[], ready: RegExp, env = process.env): Promise<Program> {
  const child = spawn(command, args, { cwd: repository, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = new Promise((resolve) => child.once('exit', resolve));
  const stop = async () => {
    child.kill();
    await exited;
  };
  let output = '';
  return new Promise((resolve, reject) => {
    const read = (chunk: string) => {
      output += chunk;
      const match = ready.exec(output);
      if (match) resolve({ ready: match[0], output: () => output, stop });
    };
    child.stdout.setEncoding('utf8').on('data', read);
    child.stderr.setEncoding('utf8').on('data', read);
    child.once('error', reject).once('exit', () => reject(new Error(`${command} ended early:\n${output}`)));
  });
}

/** Starts srelens serve, with its state in the folder of its settings file. */
export function startServer(port: number, file: string, ready: RegExp): Promise<Program> {
  const env = { ...process.env, XDG_STATE_HOME: path.dirname(file), SRELENS_TOKEN: '' };
  return start('bin/srelens', ['serve', `--listen=${port}`, `--config=${file}`], ready, env);
}

/** A redis-server that keeps its port and its data when it is stopped and started again. */
export class Redis {
  private port = 0;
  private program?: Program;

  constructor(private readonly folder: string) {}

  get url(): string {
    return `redis://127.0.0.1:${this.port}`;
  }

  async start(): Promise<void> {
    this.port ||= await freePort();
    const args = ['--bind', '127.0.0.1', '--port', String(this.port), '--dir', this.folder];
    this.program = await start('redis-server', args, /Ready to accept connections/);
  }

  async stop(): Promise<void> {
    await this.program?.stop();
  }
}

/** The network between the browser and a site, which a test can cut. */
export class Cable {
  private plugged = true;
  private readonly sockets: Socket[] = [];
  private readonly server = createServer();

  /** Returns the address at which the site is reached through the cable. */
  async connect(site: string): Promise<string> {
    const url = new URL(site);
    const port = Number(url.port);
    this.server.on('connection', (socket) => {
      this.sockets.push(socket);
      if (this.plugged) pipeline(socket, connect(port, '127.0.0.1'), socket, () => socket.destroy());
      else socket.destroy();
    });
    url.port = String(await listen(this.server));
    return url.href.replace(/\/$/, '');
  }

  cut(): void {
    this.plugged = false;
    for (const socket of this.sockets.splice(0)) socket.destroy();
  }

  mend(): void {
    this.plugged = true;
  }

  close(): void {
    this.cut();
    this.server.close();
  }
}
