package alloc.pages;

import alloc.values.Block;

/**
 * The block that a nested value was taken out of.
 *
 * @param name the lease of the same workspace that held it then
 */
public record ParentBlock(String name, Block value) {}
