import type { UsersInfoResponse } from '@slack/web-api';
import { MINUTE, SECOND } from '../text/duration.ts';
import { refusalOf, teamsOf, type Workspace } from './web.ts';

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
  /** By user group, the workspace in which it was last found. */
  readonly #homes = new Map<string, string>();

  constructor(private readonly workspace: Workspace) {}

  /** Neither a guest nor from another workspace. */
  async isFullMember({ id }: Sender): Promise<boolean> {
    const user = await this.#profileHere(id);
    return user !== undefined && !user.is_restricted && !user.is_ultra_restricted;
  }

  /** `listed` holds user and user-group IDs. */
  async isListed({ id, teamId }: Sender, listed: readonly string[]): Promise<boolean> {
    const isFromHere = (await this.#teams()).some((team) => team === teamId);
    if (!isFromHere && !(await this.#profileHere(id))) return false;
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

  membersOf(usergroup: string): Promise<string[]> {
    return this.#cached(usergroup, GROUP_FRESH_MS, () => this.#lookUpGroup(usergroup));
  }

  /** A group's ID does not tell its workspace, so in an organisation each is asked. */
  async #lookUpGroup(usergroup: string): Promise<string[]> {
    const teams = await this.#teams();
    const isHome = (team: string): number => Number(team === this.#homes.get(usergroup));
    let refusal: unknown = new Error('The app has been added to no workspace.');
    for (const team_id of teams.toSorted((a, b) => isHome(b) - isHome(a))) {
      try {
        const { users = [] } = await this.workspace.web.usergroups.users.list({
          usergroup,
          team_id,
        });
        this.#homes.set(usergroup, team_id);
        return users;
      } catch (error) {
        if (!refusalOf(error)) throw error;
        refusal = error;
      }
    }
    throw refusal;
  }

  #teams(): Promise<string[]> {
    return this.#cached('teams', PROFILE_FRESH_MS, () => teamsOf(this.workspace));
  }

  /** Undefined for anyone who is in none of the app's workspaces. */
  async #profileHere(id: string): Promise<UsersInfoResponse['user']> {
    const { web } = this.workspace;
    const { user } = await this.#cached(id, PROFILE_FRESH_MS, () =>
      web.users.info({ user: id }).catch((error: unknown): Pick<UsersInfoResponse, 'user'> => {
        if (/^user_not_(found|visible)$/.test(refusalOf(error) ?? '')) return {};
        throw error;
      }),
    );
    if (!user || user.deleted || user.is_stranger) return undefined;
    const theirs = [user.team_id, ...(user.enterprise_user?.teams ?? [])];
    return (await this.#teams()).some((team) => theirs.includes(team)) ? user : undefined;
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
