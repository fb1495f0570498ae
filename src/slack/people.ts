import type { UsersInfoResponse } from '@slack/web-api';
import { MINUTE, SECOND } from '../text/duration.ts';
import { refusalOf, type Workspace } from './web.ts';

/** Who clicked or typed, as Slack's payload gives it. */
export interface Sender {
  id: string;
  name?: string;
  /**
   * In a shared channel this may be another company's workspace. In an Enterprise Grid it may be any
   * one of the sender's, wherever they clicked.
   */
  teamId: string | undefined;
}

/** Slack allows 20 group look-ups a minute. Someone taken out of a group loses the right this soon. */
const GROUP_FRESH_MS = 10 * SECOND;
const PROFILE_FRESH_MS = 5 * MINUTE;

/** Who may do what. Each method rejects when Slack cannot be asked, and the caller then refuses. */
export class People {
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(private readonly workspace: Workspace) {}

  /** Neither a guest nor from another workspace. */
  async isFullMember({ id }: Sender): Promise<boolean> {
    const user = await this.#profileHere(id);
    return user !== undefined && !user.is_restricted && !user.is_ultra_restricted;
  }

  /** `listed` holds user and user-group IDs. */
  async isListed({ id, teamId }: Sender, listed: readonly string[]): Promise<boolean> {
    if (teamId !== this.workspace.teamId && !(await this.#profileHere(id))) return false;
    if (listed.includes(id)) return true;
    const groups = await Promise.allSettled(
      listed.filter((one) => one.startsWith('S')).map((one) => this.membersOf(one)),
    );
    if (groups.some((group) => group.status === 'fulfilled' && group.value.includes(id)))
      return true;
    const failed = groups.find((group) => group.status === 'rejected');
    if (failed) throw failed.reason;
    return false;
  }

  async membersOf(usergroup: string): Promise<string[]> {
    const ask = (): Promise<{ users?: string[] }> =>
      this.workspace.web.usergroups.users.list({ usergroup });
    return (await this.#cached(usergroup, GROUP_FRESH_MS, ask)).users ?? [];
  }

  /** Undefined for anyone who is not in this workspace. */
  async #profileHere(id: string): Promise<UsersInfoResponse['user']> {
    const { web, teamId } = this.workspace;
    const { user } = await this.#cached(id, PROFILE_FRESH_MS, () =>
      web.users.info({ user: id }).catch((error: unknown): Pick<UsersInfoResponse, 'user'> => {
        if (/^user_not_(found|visible)$/.test(refusalOf(error) ?? '')) return {};
        throw error;
      }),
    );
    if (!user || user.deleted || user.is_stranger) return undefined;
    const isHere = user.team_id === teamId || user.enterprise_user?.teams?.includes(teamId);
    return isHere ? user : undefined;
  }

  #cached<T>(id: string, forMs: number, ask: () => Promise<T>): Promise<T> {
    let answer = this.#answers.get(id);
    if (!answer) {
      const forget = (): boolean => this.#answers.delete(id);
      answer = ask();
      this.#answers.set(id, answer);
      answer.then(() => setTimeout(forget, forMs).unref(), forget);
    }
    return answer as Promise<T>;
  }
}
